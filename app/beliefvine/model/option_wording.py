"""Options in words, as every result and page names them."""

from collections.abc import Sequence

from beliefvine.messages import Message, NodeId, Series
from beliefvine.model.model import Model
from beliefvine.network.choices import Combination


def option_label(model: Model, combination: Combination) -> str:
    """The option's name or, if the model has several choices, as in `Dike: raise; Pumps: two`."""
    if len(model.choices) == 1:
        return "".join(combination.values())
    taken = filter(combination.__contains__, model.choices)
    return "; ".join(f"{model.by_id[id].title}: {combination[id]}" for id in taken)


def column_name(name: str, combination: Combination) -> str:
    """That of a column of data under some options, which goes by ids: `cost [plan=raise]`."""
    options = "; ".join(f"{choice}={option}" for choice, option in combination.items())
    return f"{name} [{options}]" if combination else name


def left_out_remark(model: Model, undecided: Sequence[str]) -> str:
    """The sentence that names the nodes which a ranking lacks, as they differ by option."""
    remark = Message.plural(
        "{nodes} is left out, as it depends on a choice with no option taken.",
        "{nodes} are left out, as they depend on a choice with no option taken.",
        count=len(undecided),
        nodes=Series(map(NodeId, undecided), last=" and ", most=8),
    )
    return remark.text(model.titles.__getitem__) if undecided else ""
