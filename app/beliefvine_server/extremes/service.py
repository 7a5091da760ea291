from pydantic import Field

from beliefvine.model import arc_wording
from beliefvine.model.quantities import quoted
from beliefvine_server.access import Access
from beliefvine_server.edits import Edit
from beliefvine_server.modelling.saving import Applied, current_node, saved


class ExtremesEdit(Edit):
    is_asked: bool = Field(description="Answers are kept while the question is not asked")


@saved
def ask_extremes(
    access: Access, reference: str, parent_reference: str, edit: ExtremesEdit
) -> Applied:
    model, node = current_node(access, reference, edit)
    parent = model.node(parent_reference)
    verb = "Began" if edit.is_asked else "Ceased"
    return (
        arc_wording.ask_extremes(model, node, parent, is_asked=edit.is_asked),
        f"{verb} to ask about the joint extremes of {quoted(parent)} and {quoted(node)}",
    )
