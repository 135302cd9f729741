"""One known motion, and writers for it that share no code with the readers."""

import io
import json

import numpy as np
import openpyxl

RATE_HZ = 100
MM_PER_UNIT = 0.001


def motion(count=400, size=1.0):
    """Cursive loops with one pen lift, in whole device units, milliseconds and degrees."""
    t = np.arange(count) / RATE_HZ
    down = (np.arange(count) < 0.45 * count) | (np.arange(count) >= 0.55 * count)
    return {
        "t": np.arange(count) * 10 + 5000,
        "x": np.round(size * (20_000 + 9000 * t + 3000 * np.cos(2 * np.pi * 2.1 * t))).astype(int),
        "y": np.round(size * (50_000 + (6000 + 500 * t) * np.sin(2 * np.pi * 2.1 * t))).astype(int),
        "pen": down.astype(int),
        "p": np.round((600 + 200 * np.sin(3 * t)) * down).astype(int),
        "az": np.round(120 + 20 * np.sin(t)).astype(int),
        "alt": np.round(50 + 10 * np.cos(2 * t)).astype(int),
    }


def rows(columns, separator=",", header=None):
    lines = [separator.join(map(str, row)) for row in zip(*columns, strict=True)]
    return "\n".join([header, *lines] if header else lines) + "\n"


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for table in sheets:
        sheet = book.create_sheet()
        for row in table:
            sheet.append(list(row))
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def svc(m):
    columns = m["x"], m["y"], m["t"], m["pen"], m["az"] * 10, m["alt"] * 10, m["p"]
    return rows(columns, " ", str(len(m["x"])))


def plain(m):
    columns = m["t"] / 1000, m["x"] / 1000, m["y"] / 1000, m["p"], m["pen"], m["az"], m["alt"]
    return rows(columns, ",", "t_s,x_mm,y_mm,pressure,pen_down,azimuth_deg,altitude_deg")


def tilts(m):
    """The Pointer Events specification's conversion from azimuth and altitude."""
    azimuth, slope = np.radians(m["az"]), np.tan(np.radians(m["alt"]))
    return np.degrees(np.arctan(np.cos(azimuth) / slope)), np.degrees(np.arctan(np.sin(azimuth) / slope))


def inkml(m):
    """Each run of one pen state is a trace: an explicit point, a difference, then second differences."""
    points = np.column_stack([m["x"], -m["y"], m["t"], m["p"], m["az"], m["alt"]])
    traces = []
    for run in np.split(np.arange(len(points)), np.flatnonzero(np.diff(m["pen"])) + 1):
        own = points[run]
        text = [" ".join(map(str, own[0])), "".join(f"'{v}" for v in own[1] - own[0])]
        for n, row in enumerate(np.diff(own, 2, axis=0)):
            text.append("".join(f'"{v}' if n == 0 else f"{v}" if v < 0 else f" {v}" for v in row))
        traces.append(f'<trace type="{"penDown" if m["pen"][run[0]] else "penUp"}">{",".join(text)}</trace>')
    units = {"X": "dev", "Y": "dev", "T": "ms", "F": "dev", "OA": "deg", "OE": "deg"}
    channels = "".join(f'<channel name="{name}" units="{unit}"/>' for name, unit in units.items())
    start = '<ink xmlns="http://www.w3.org/2003/InkML">'
    return f"{start}<traceFormat>{channels}</traceFormat>{''.join(traces)}</ink>"


def as_json(**arrays):
    return json.dumps(arrays, default=np.ndarray.tolist)


def every_format(m):
    """File name to content. All but the plain file need `mm_per_unit`, and the HWR file needs the rate."""
    t, x, y, pen, p, az, alt = m.values()
    tilt_x, tilt_y = tilts(m)
    events = {"x": x, "y": -y, "time": t, "pressure": p, "buttons": pen, "tiltX": tilt_x, "tiltY": tilt_y}
    table = np.column_stack([t, x, y, p, az, alt]).tolist()
    data = {"x": x, "y": y, "time": t, "pen_status": pen, "azimuth": az, "tilt": alt, "pressure": p}
    return {
        "plain.csv": plain(m),
        "a.svc": svc(m),
        "floats.svc": rows([x * 1.0, y * 1.0, t / 1000, pen, az * 1.0, alt * 1.0, p], " "),
        "tablet.csv": rows([t, x, y, p, tilt_x, tilt_y], ";", "Timestamp;PointX;PointY;Pressure;TiltX;TiltY"),
        "book.xlsx": workbook(
            [["Pen data"], [], ["Time (ms)", "X", "Y", "Pressure", "Azimuth", "Altitude"], *table]
        ),
        "uci.txt": rows([x, -y, 0 * x, p, alt * 10, t, 0 * x], ";"),
        "a.hwr": rows([x, y, p, az, alt], " "),
        "a.txyp": rows([t, x, -y, p], "\t", "T\tX\tY\tP\n!TRIAL 1 2"),
        "sample.json": as_json(meta_data={}, data=data),
        "events.json": as_json(**events),
        "event-list.json": json.dumps(
            [dict(zip(events, row, strict=True)) for row in np.column_stack(list(events.values())).tolist()]
        ),
        "a.inkml": inkml(m),
    }
