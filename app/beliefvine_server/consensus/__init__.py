"""What the experts agree on as a group, in place of their pool."""
