"""The flags that are not spelt as their Python parameters are, for messages to name."""

FLAGS = {
    "appliances": "--appliance",
    "circuits": "--measured",
    "columns": "--feature",
    "folder": "--out",
    "generation_topics": "--generation-topic",
    "methods": "--leave-one-out",
    "min_hold_s": "--min-hold",
    "min_step_w": "--min-step",
    "models": "--model",
    "names": "--name",
    "rate_hz": "--rate",
    "rated_w": "--rated-power",
    "runs": "--ran",
    "silence_s": "--silence",
    "start_from": "--from",
    "topics": "--topic",
}
