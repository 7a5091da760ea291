"""The room: one question at a time for all experts, and its answers revealed together."""
