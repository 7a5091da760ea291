"""Practice: the team's own questions, whose truth an expert sees after answering."""
