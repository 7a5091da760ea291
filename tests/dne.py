"""Reads Netica's `.dne` files, which no Python package does."""

import re

import numpy as np

_TOKEN = re.compile(r'//[^\n]*|/\*.*?\*/|("(?:\\.|[^"\\])*"|[-+.#\w]+|\S)', re.DOTALL)
_ESCAPE = re.compile(rb"\\([0-9A-F]{2}|.)", re.DOTALL)


def read_dne(content):
    """The network's fields. Blocks are keyed by their kind and name, such as `("node", "age")`."""
    assert content.startswith(b"// ~->[DNET-1]->~")
    tokens = [token for token in _TOKEN.findall(content.decode("ascii")) if token]
    (network,) = _block(["}", *reversed(tokens)]).values()
    return network


def read_tables(network):
    """Each node's parents and its table, in the shape that the levels call for."""
    nodes, parents, tables = {}, {}, {}
    for key, fields in network.items():
        if key[0] == "node":
            name = key[1]
            nodes[name], parents[name] = fields, fields["parents"]
            shape = [len(nodes[member]["levels"]) - 1 for member in [*parents[name], name]]
            tables[name] = np.array(fields["probs"], dtype=float).reshape(shape)
    return parents, tables


def _block(stack):
    fields = {}
    while (first := stack.pop()) != "}":
        second = stack.pop()
        key = first if second == "=" else (first, second)
        assert key not in fields
        fields[key] = _value(stack)
        assert stack.pop() == ";", key
    return fields


def _value(stack):
    token = stack.pop()
    if token == "{":
        return _block(stack)
    if token == "(":
        items = []
        while stack[-1] != ")":
            assert not items or stack.pop() == ","
            items.append(_value(stack))
        stack.pop()
        return items
    if token.startswith('"'):
        return _ESCAPE.sub(_unescape, token[1:-1].encode()).decode()
    return _value(stack) if stack[-1] == "{" else token  # as in `font {...}`


def _unescape(found):
    code = found[1]
    return bytes.fromhex(code.decode()) if len(code) == 2 else code.replace(b"n", b"\n")
