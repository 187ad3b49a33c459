"""The flags that are not spelt as their Python parameters are, for messages to name."""

FLAGS = {
    "appliances": "--appliance",
    "columns": "--feature",
    "folder": "--out",
    "methods": "--leave-one-out",
    "models": "--model",
    "names": "--name",
    "rate_hz": "--rate",
    "rated_w": "--rated-power",
    "runs": "--ran",
    "start_from": "--from",
    "topics": "--topic",
}
