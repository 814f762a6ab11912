"""How well models predict people's answers to ABX trials. See docs/fit.md."""
