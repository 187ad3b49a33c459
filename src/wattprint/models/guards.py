"""What stands between a model file, which anyone may have made or edited, and its use."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wattprint.errors import WattprintError

# What Python and NumPy raise for a part that is missing, mistyped or misshapen.
_SIGNS_OF_DAMAGE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


@contextmanager
def explaining_damage() -> Iterator[None]:
    """Wrap the code that reads a model's settings and arrays, or runs it.

    Check the user's other arguments before it, or their faults will be laid on the model.
    """
    try:
        yield
    except WattprintError:
        raise
    except _SIGNS_OF_DAMAGE as error:
        sign = str(error).strip().partition("\n")[0][:80]
        raise WattprintError(
            f"The model lacks a part or has a wrong one ({type(error).__name__}: {sign}); "
            "copy or train it again."
        ) from error


def check_self_contained(graph: bytes) -> None:
    """Refuse an ONNX graph with external data, through which it could read the user's files."""
    # External data is found under this key. Nearly no graph has it, and onnx is slow to import.
    if b"location" not in graph:
        return
    import onnx
    from google.protobuf.message import DecodeError, Message

    try:
        waiting: list[Any] = [onnx.load_from_string(graph)]
    except DecodeError as error:
        raise WattprintError("The model's network is damaged; copy or train it again.") from error
    while waiting:
        message = waiting.pop()
        if isinstance(message, onnx.TensorProto) and message.external_data:
            raise WattprintError(
                "The model's network refers to other files (ONNX external data), which is not "
                "allowed; use a model that holds all its weights."
            )
        for field, value in message.ListFields():
            if field.message_type:
                waiting.extend([value] if isinstance(value, Message) else value)
