"""Sound files, NumPy files, TDMS and COMTRADE."""

from functools import partial
from pathlib import Path

import numpy as np

from wattprint.errors import WattprintError
from wattprint.io.waveforms.source import Source, check_fits_in_memory, unit_in

_BITS = {"PCM_U8": 8, "PCM_S8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
_RATE_NAMES = ("rate_hz", "sample_rate_hz", "sample_rate", "rate", "fs")
_TIME_NAMES = ("t", "time", "time_s")
_MOST_CHANNELS = 16


def open_sound(path: Path) -> Source:
    import soundfile

    info = soundfile.info(path)
    names = _numbered_channels(info.channels)

    def read_as(dtype: str, start: int, stop: int) -> np.ndarray:
        samples, _ = soundfile.read(path, start=start, stop=stop, always_2d=True, dtype=dtype)
        return samples

    if info.subtype not in _BITS:
        units = [""] * info.channels
        return Source(names, units, info.frames, partial(read_as, "float32"), info.samplerate)

    bits = _BITS[info.subtype]
    width = 16 if bits <= 16 else 32

    def read_counts(start: int, stop: int) -> np.ndarray:
        samples = read_as(f"int{width}", start, stop)
        # The library scales every integer format to the width asked for.
        return samples >> (width - bits) if bits < width else samples

    units = ["counts"] * info.channels
    full_scale = 2 ** (bits - 1) - 1
    return Source(names, units, info.frames, read_counts, info.samplerate, full_scale)


def open_numpy(path: Path) -> Source:
    """One array of samples by channels, or an archive of arrays with optional rate and scales."""
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return _open_array(path, loaded)
    with loaded:
        check_fits_in_memory(path, sum(member.file_size for member in loaded.zip.infolist()))
        arrays = dict(loaded)
    rate_name = next((name for name in _RATE_NAMES if name in arrays), None)
    rate_hz = float(arrays.pop(rate_name).item()) if rate_name else None
    columns = {}
    for name, array in arrays.items():
        if array.ndim > 1:
            raise WattprintError(
                f"{name!r} in {path.name} holds many records; "
                "save one record's voltage and current."
            )
        if array.size > 1 and name not in _TIME_NAMES:
            scale = arrays.get(f"{name}_scale")
            columns[name] = array if scale is None else array * scale
    units = [unit_in(name) or _unit_of_type(wave.dtype) for name, wave in columns.items()]
    return Source.of_columns(columns, units, rate_hz)


def _open_array(path: Path, array: np.ndarray) -> Source:
    channels = min(np.atleast_2d(array).shape)
    if array.ndim > 2 or channels > _MOST_CHANNELS:
        raise WattprintError(f"{path.name} has the shape {array.shape}; save samples by channels.")

    def read(start: int, stop: int) -> np.ndarray:
        # Mapping afresh lets go of the pages read before, so memory does not grow with length.
        mapped = np.atleast_2d(np.load(path, mmap_mode="r"))
        samples = mapped if mapped.shape[1] == channels else mapped.T
        return np.array(samples[start:stop])

    unit = _unit_of_type(array.dtype)
    return Source(
        names=_numbered_channels(channels),
        units=[unit] * channels,
        length=array.size // max(channels, 1),
        read=read,
        full_scale=np.iinfo(array.dtype).max if unit == "counts" else None,
    )


def open_tdms(path: Path) -> Source:
    import nptdms

    file = nptdms.TdmsFile.open(path)
    channels = [
        channel
        for group in file.groups()
        for channel in group.channels()
        if len(channel) and channel.dtype.kind in "iuf"
    ]
    period_s = channels[0].properties.get("wf_increment")
    channels = [one for one in channels if one.properties.get("wf_increment") == period_s]
    units = [str(one.properties.get("unit_string", _unit_of_type(one.dtype))) for one in channels]
    rate_hz = 1 / period_s if period_s else None
    return Source.of_columns({channel.name: channel for channel in channels}, units, rate_hz)


def open_comtrade(path: Path) -> Source:
    import comtrade

    if path.suffix.lower() == ".dat":
        path = path.with_suffix(".cfg" if path.suffix.islower() else ".CFG")
    files = [file for file in path.parent.iterdir() if file.stem == path.stem]
    check_fits_in_memory(path, sum(file.stat().st_size for file in files))
    record = comtrade.load(str(path), use_numpy_arrays=True, ignore_warnings=True)
    rates_hz = [rate_hz for rate_hz, _ in record.cfg.sample_rates]
    if len(set(rates_hz)) > 1:
        raise WattprintError(
            f"{path.name} changes its sampling rate midway; export it at one rate."
        )
    columns = {}
    for channel, values in zip(record.cfg.analog_channels, record.analog, strict=True):
        # Values may be stored as the instrument transformer's secondary winding gave them.
        on_secondary = str(channel.pors).strip().lower() == "s" and channel.secondary
        ratio = channel.primary / channel.secondary if on_secondary else 1
        columns[channel.name] = values * ratio
    units = [channel.uu for channel in record.cfg.analog_channels]
    rate_hz = rates_hz[0] or 1 / float(np.median(np.diff(record.time)))
    return Source.of_columns(columns, units, rate_hz)


def _numbered_channels(count: int) -> list[str]:
    return [str(number) for number in range(count)]


def _unit_of_type(dtype: np.dtype) -> str:
    return "counts" if dtype.kind in "iu" else ""
