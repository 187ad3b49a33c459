"""Sound files, NumPy files, TDMS and COMTRADE."""

from pathlib import Path

import numpy as np

from wattprint.errors import WattprintError
from wattprint.io.waveforms.source import Source, unit_in

MAX_IN_MEMORY_BYTES = 1 << 30
_BITS = {"PCM_U8": 8, "PCM_S8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
_RATE_NAMES = ("rate_hz", "sample_rate_hz", "sample_rate", "rate", "fs")


def check_fits_in_memory(path: Path, size: int) -> None:
    if size > MAX_IN_MEMORY_BYTES:
        raise WattprintError(
            f"{path.name} holds over 1 GB in a form that must be read whole; save it as WAV, "
            "FLAC or .npy."
        )


def open_sound(path: Path) -> Source:
    import soundfile

    info = soundfile.info(path)
    bits = _BITS.get(info.subtype)

    def read(start: int, stop: int) -> np.ndarray:
        # The library scales every integer format to the width asked for.
        width = 16 if bits and bits <= 16 else 32
        samples, _ = soundfile.read(
            path,
            start=start,
            stop=stop,
            always_2d=True,
            dtype=f"{'int' if bits else 'float'}{width}",
        )
        return samples >> (width - bits) if bits and bits < width else samples

    names = [str(number) for number in range(info.channels)]
    units = ["counts" if bits else ""] * info.channels
    return Source(
        names, units, info.frames, read, info.samplerate, 2 ** (bits - 1) - 1 if bits else None
    )


def open_numpy(path: Path) -> Source:
    """One array of samples by channels, or an archive of arrays with optional rate and scales."""
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return _of_array(path, loaded)
    with loaded:
        check_fits_in_memory(path, sum(member.file_size for member in loaded.zip.infolist()))
        arrays = dict(loaded)
    rate_hz = next((float(arrays.pop(name).item()) for name in _RATE_NAMES if name in arrays), None)
    columns, units = {}, []
    for name, array in arrays.items():
        if array.ndim > 1:
            raise WattprintError(
                f"{name!r} in {path.name} holds many records; "
                "save one record's voltage and current."
            )
        if array.size > 1 and name not in ("t", "time", "time_s"):
            scale = arrays.get(f"{name}_scale")
            columns[name] = array if scale is None else array * scale
            units.append(unit_in(name) or ("counts" if columns[name].dtype.kind in "iu" else ""))
    return Source.of_columns(columns, units, rate_hz)


def _of_array(path: Path, array: np.ndarray) -> Source:
    channels = min(np.atleast_2d(array).shape)
    if array.ndim > 2 or channels > 16:
        raise WattprintError(f"{path.name} has the shape {array.shape}; save samples by channels.")

    def read(start: int, stop: int) -> np.ndarray:
        # Mapping afresh lets go of the pages read before, so memory does not grow with length.
        mapped = np.atleast_2d(np.load(path, mmap_mode="r"))
        return np.array((mapped if mapped.shape[1] == channels else mapped.T)[start:stop])

    counts = array.dtype.kind in "iu"
    names, units = (
        [str(number) for number in range(channels)],
        ["counts" if counts else ""] * channels,
    )
    return Source(
        names,
        units,
        array.size // max(channels, 1),
        read,
        full_scale=np.iinfo(array.dtype).max if counts else None,
    )


def open_tdms(path: Path) -> Source:
    import nptdms

    file = nptdms.TdmsFile.open(path)
    channels = [
        one
        for group in file.groups()
        for one in group.channels()
        if len(one) and one.dtype.kind in "iuf"
    ]
    step_s = channels[0].properties.get("wf_increment")
    channels = [one for one in channels if one.properties.get("wf_increment") == step_s]
    units = [
        str(one.properties.get("unit_string", "counts" if one.dtype.kind in "iu" else ""))
        for one in channels
    ]
    return Source.of_columns(
        {one.name: one for one in channels}, units, 1 / step_s if step_s else None
    )


def open_comtrade(path: Path) -> Source:
    import comtrade

    if path.suffix.lower() == ".dat":
        path = path.with_suffix(".cfg" if path.suffix.islower() else ".CFG")
    check_fits_in_memory(
        path, sum(file.stat().st_size for file in path.parent.iterdir() if file.stem == path.stem)
    )
    record = comtrade.load(str(path), use_numpy_arrays=True, ignore_warnings=True)
    if len({rate for rate, _ in record.cfg.sample_rates}) > 1:
        raise WattprintError(
            f"{path.name} changes its sampling rate midway; export it at one rate."
        )
    columns = {}
    for channel, values in zip(record.cfg.analog_channels, record.analog, strict=True):
        on_secondary = str(channel.pors).strip().lower() == "s" and channel.secondary
        columns[channel.name] = values * (
            channel.primary / channel.secondary if on_secondary else 1
        )
    rate_hz = record.cfg.sample_rates[0][0] or 1 / float(np.median(np.diff(record.time)))
    return Source.of_columns(
        columns, [channel.uu for channel in record.cfg.analog_channels], rate_hz
    )
