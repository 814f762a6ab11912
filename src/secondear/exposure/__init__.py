"""What a learner hears."""
