"""Making and editing models."""
