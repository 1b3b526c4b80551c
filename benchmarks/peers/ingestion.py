"""Loading N-Triples, against Oxigraph and rdflib."""

from importlib.metadata import version

import loading

from peers.report import Ratio, Section, figure
from peers.workshop import SMALL_FACTS, Workshop, emptied

NAMES = {"rdflib": "rdflib", "oxigraph": "Oxigraph", "kbqa": "kbqa"}


def measure(shop: Workshop) -> Section:
    rows = [["Triples", "Loader", "Seconds", "CPU seconds", "Peak memory, MB", "Disk, MB"]]
    ratios = []
    # rdflib keeps everything in memory, which the large graph would not fit in.
    sizes = [
        (max(SMALL_FACTS, shop.large_facts // 50), list(NAMES)),
        (max(SMALL_FACTS, shop.large_facts // 10), ["oxigraph", "kbqa"]),
        (shop.large_facts, ["oxigraph", "kbqa"]),
    ]
    for facts, loaders in sizes:
        file, costs, disk = shop.graph_file(facts), {}, {}
        loading.warm_the_file_cache(file.parent)
        for name in loaders:
            folder = emptied(file.with_name(name))
            costs[name] = loading.measure(loading.LOADERS[name], file, folder)
            disk[name] = loading.megabytes_in(folder)
            if name != "kbqa":
                emptied(folder)
        triples = f"{costs['kbqa'].result:,}"
        rows += [
            [triples, NAMES[name], *map(figure, (*cost[:3], disk[name]))] for name, cost in costs.items()
        ]
        speed = costs["oxigraph"].seconds / costs["kbqa"].seconds
        ratios.append(Ratio(name=f"Loading {triples} triples, times as fast as Oxigraph", value=speed))
    return Section(
        title="Loading",
        method=(
            "One run each, in a new process that may use every core, from the file to the first look-up. "
            "kbqa's time includes its name indexes; the others build none. pyoxigraph "
            f"{version('pyoxigraph')} uses `bulk_load` on disk. rdflib {version('rdflib')} loads into "
            "memory, so it gets only the smallest file."
        ),
        rows=rows,
        ratios=ratios,
        bars={NAMES[name]: costs[name].seconds for name in ("kbqa", "oxigraph")},
        unit=f"seconds for {triples} triples; less is better",
    )
