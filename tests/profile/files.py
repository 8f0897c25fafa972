"""Checks the page and the trace that a job of workload.c has left: JOB NPES FOLDER [COMMAND]."""
import collections
import html.parser
import json
import re
import sys


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.titles, self.text = set(), set(), [], ""
        with open(path, encoding="utf-8") as file:
            self.feed(file.read())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}
        self.titles += [value for name, value in attrs if name == "title"]
        self.text += "|"

    def handle_data(self, data):
        self.text += data.strip("\n")

    def traffic(self):
        cells = (re.match(r"PE (\d+)\S* to PE (\d+)\S*: (\d+) bytes", t) for t in self.titles)
        return {(int(cell[1]), int(cell[2])): int(cell[3]) for cell in cells if cell}


def check_known():
    size = (npes + 63) // 64
    flows = collections.Counter()
    for pe in range(npes):
        right, last = (pe + 1) % npes, npes - 1
        for source, dest, count in ((pe, right, 3200 + 40 + 24 + 8), (right, pe, 10008),
                                    (pe, last, 8), (last, pe, 48)):
            flows[source - source % size, dest - dest % size] += count
    assert page.traffic() == flows, page.traffic()
    histogram = f"|shmem_long_put|≤ 32 B|{100 * npes}|≤ 64 B|{npes}|"
    assert histogram in re.sub(r"\|+", "|", page.text)
    assert names["shmem_long_put"] == 101 * npes and names["shmem_int_p"] == 0
    for call in calls:
        pe = pe_of[call["tid"]]
        if call["name"] == "shmem_getmem":
            assert call["args"] == {"bytes": 1000, "pe": (pe + 1) % npes}
        if call["name"] == "shmem_ctx_long_atomic_inc":
            assert call["args"] == {"bytes": 8, "pe": npes - 1}
    barriers = [call for call in calls if call["name"] == "shmem_barrier_all"]
    assert max(b["ts"] for b in barriers) <= min(b["ts"] + b["dur"] for b in barriers)


def check_long_run():
    assert len(calls) == 32768 * npes
    assert any(c["name"] == "shmem_barrier_all" and c["dur"] > 100000 for c in calls)


def check_threads():
    assert len({c["tid"] for c in calls if c["name"] == "shmem_long_atomic_inc"}) == 20 * npes
    assert page.traffic() == {(pe, (pe + 1) % npes): 160000 for pe in range(npes)}


job, npes, folder = sys.argv[1], int(sys.argv[2]), sys.argv[3]
page = Page(f"{folder}/profile.html")
with open(f"{folder}/trace.json", encoding="utf-8") as trace:
    events = json.load(trace)["traceEvents"]
calls = [event for event in events if event["ph"] == "X"]
names = collections.Counter(call["name"] for call in calls)
pe_of = {e["tid"]: int(re.search(r"\d+", e["args"]["name"])[0])
         for e in events if e["name"] == "thread_name"}

assert set(pe_of.values()) == set(range(npes))
assert all(0 <= call["ts"] < 1e9 for call in calls)
assert not page.tags & {"script", "img", "link", "iframe", "a", "b"}, page.tags
assert not page.attributes & {"src", "href", "onerror"}, page.attributes
assert "inside kernels are not counted" in page.text
if len(sys.argv) > 4:
    assert sys.argv[4] in page.text and sys.argv[4] in events[0]["args"]["name"]
globals()[f"check_{job}"]()
