"""LightningModules and DataModules."""
