"""An answer as the interview's form holds it, and what the form says back."""

from beliefvine_server.elicitation.answer_form.choice import form_for, opening_method

__all__ = ["form_for", "opening_method"]
