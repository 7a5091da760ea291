"""Decision analysis: options compared on the same cases, and the value of information."""
