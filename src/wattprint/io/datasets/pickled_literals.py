"""The plain data in a pickle, read from its opcodes. Nothing is imported, built or called."""

import pickletools
from typing import Any

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}


def read_literals(pickled: bytes) -> Any:
    """Dicts, lists, tuples, strings and numbers as written; None for every other object."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}
    for opcode, argument, _ in pickletools.genops(pickled):
        name = opcode.name
        if name == "MARK":
            marks.append(len(stack))
        elif name.endswith("PUT") or name == "MEMOIZE":
            memo[len(memo) if argument is None else argument] = stack[-1]
        elif name.endswith("GET"):
            stack.append(memo[argument])
        elif name == "STOP":
            break
        else:
            taken = opcode.stack_before
            if pickletools.markobject in taken:
                first = marks.pop() - taken.index(pickletools.markobject)
            else:
                first = len(stack) - len(taken)
            operands = stack[first:]
            del stack[first:]
            if opcode.stack_after:
                stack.append(_result(name, argument, operands))
    return stack[-1]


def _result(name: str, argument: Any, operands: list[Any]) -> Any:
    if name in ("DICT", "EMPTY_DICT"):
        return dict(zip(operands[::2], operands[1::2], strict=True))
    if name in ("LIST", "EMPTY_LIST"):
        return operands
    if "TUPLE" in name:
        return tuple(operands)
    if name.startswith("SETITEM") and isinstance(operands[0], dict):
        operands[0].update(zip(operands[1::2], operands[2::2], strict=True))
        return operands[0]
    if name.startswith("APPEND") and isinstance(operands[0], list):
        operands[0].extend(operands[1:])
        return operands[0]
    return None if operands or name == "GLOBAL" else _CONSTANTS.get(name, argument)
