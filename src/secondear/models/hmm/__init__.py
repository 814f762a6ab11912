"""Left-to-right HMMs with mixtures of diagonal Gaussians, by the formulas of HTK."""
