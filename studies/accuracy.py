"""How accurate is the automatic model, beside one GP, other tools and published results?"""

import argparse
import hashlib
import itertools
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

import hpsearch
from hpsearch import problems
from studies import common, uci
from studies.automatic import measure, page, protocol
from studies.automatic.protocol import Case
from studies.automatic.tools import PEERS
from studies.varied import synthetic_split

SECTIONS = ("peers", "suite", "functions", "uci", "tecator", "timing")
PAGE = Path(__file__).parents[1] / "docs" / "accuracy.md"


def cases(args: argparse.Namespace) -> list[Case]:
    if not args.quick:
        return list(protocol.cases(args.data))
    found = []
    for name, problem, noise in [("Branin", problems.branin(), 5), ("Friedman", problems.friedman(5), 1)]:
        X, y = problem.sample(400, noise=noise)
        found.append(protocol.split_by_setting(name, pd.DataFrame(X).add_prefix("x").assign(y=y), 50, 0))
    return found


def stored(cache: Path, section: str) -> pd.DataFrame:
    path = cache / f"{section}.csv"
    return pd.read_csv(path) if path.exists() else pd.DataFrame()


def store(cache: Path, section: str, rows: pd.DataFrame) -> None:
    """Another section may be reading the file, so it is replaced whole."""
    draft = cache / f"{section}.draft"
    rows.to_csv(draft, index=False)
    draft.replace(cache / f"{section}.csv")


def source_digest() -> str:
    files = sorted(Path(hpsearch.__file__).parent.rglob("*.py"))
    return "x" + hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


def run_peers(args: argparse.Namespace) -> None:
    """Each score is stored as it comes, so a stopped run resumes."""
    tools = ["ExtraTrees"] if args.quick else [tool for tool, peer in PEERS.items() if peer.version()]
    rows = stored(args.cache, "peers")
    for row in measure.peer_scores(cases(args), tools, rows):
        rows = pd.concat([rows, pd.DataFrame([row])]).drop_duplicates(["tool", *protocol.KEY], keep="last")
        store(args.cache, "peers", rows)


def measured(section: str, args: argparse.Namespace) -> Iterator[dict]:
    if section == "suite":
        yield from measure.our_scores(cases(args))
    elif section == "timing":
        rival = "ExtraTrees" if args.quick else "BoTorch"
        if PEERS[rival].version():
            yield from measure.timings([case for case in cases(args) if case.seed == 0], rival)
    elif section == "functions":
        cells = [(name, *shape) for name, shape in itertools.product(measure.FUNCTIONS, measure.SHAPES)]
        yield from measure.function_errors(
            *([("Griewank", 10, 100)], 1) if args.quick else (cells, args.seeds)
        )
    elif section == "uci" and args.quick:
        yield from measure.split_errors({"Branin": [synthetic_split(problems.branin(), 30, 0.1, 0)]})
    elif section == "uci":
        yield from measure.split_errors(
            {name: common.standard_splits(args.data, name) for name in uci.PUBLISHED}
        )
    elif not args.quick:
        yield from measure.tecator_errors(args.data)


def arguments() -> argparse.Namespace:
    parser = common.options("accuracy", __doc__, out="default: docs/accuracy.md")
    parser.add_argument("--only", nargs="*", choices=SECTIONS, default=SECTIONS, help="sections to measure")
    parser.add_argument("--cache", type=Path, help="for the scores; default: ~/.cache/hpsearch/accuracy")
    parser.add_argument("--seeds", type=int, default=3, help="designs for each test function")
    args = parser.parse_args()
    if not (args.quick or args.data) and set(args.only) - {"functions"}:
        parser.error("every section but functions needs --data")
    if args.quick and args.cache:
        parser.error("a quick run keeps its scores beside its page, so it takes no --cache")
    default = common.out_folder(args) if args.quick else Path.home() / ".cache" / "hpsearch" / "accuracy"
    args.cache = args.cache or default
    args.cache.mkdir(parents=True, exist_ok=True)
    return args


def main() -> None:
    args, source = arguments(), source_digest()
    for section in args.only:
        started = time.perf_counter()
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            if section == "peers":
                run_peers(args)
            elif rows := list(measured(section, args)):
                store(
                    args.cache, section, pd.DataFrame(rows).assign(source=source, hardware=common.hardware())
                )
            else:
                print(f"{section}: skipped, for want of its data or its peer", file=sys.stderr)
                continue
        print(f"{section}: {time.perf_counter() - started:.0f} s", file=sys.stderr)
    results = {section: stored(args.cache, section) for section in SECTIONS}
    path = common.out_folder(args) / "README.md" if args.quick or args.out else PAGE
    common.write_page(path, f"# {__doc__}", *page.blocks(results))
    if stale := [name for name, rows in results.items() if "source" in rows and rows["source"][0] != source]:
        print(f"Measured with other code than this checkout's: {', '.join(stale)}.", file=sys.stderr)


if __name__ == "__main__":
    main()
