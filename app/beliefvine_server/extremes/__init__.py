"""The optional question on joint extremes: switching it on, and what the experts say."""
