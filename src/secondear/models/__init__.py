"""Networks and HMMs in plain torch."""
