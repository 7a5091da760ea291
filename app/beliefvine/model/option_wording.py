"""Options in words, as every result and page names them."""

from beliefvine.model.model import Model
from beliefvine.network.choices import Combination


def option_label(model: Model, combination: Combination) -> str:
    """The option's name or, if the model has several choices, as in `Dike: raise; Pumps: two`."""
    if len(model.choices) == 1:
        return "".join(combination.values())
    taken = filter(combination.__contains__, model.choices)
    return "; ".join(f"{model.by_id[id].title}: {combination[id]}" for id in taken)
