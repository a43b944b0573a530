"""Do the experiments of the thesis reproduce, and do its conclusions hold?"""

import time
from pathlib import Path

from studies import common, sweeping
from studies.reproduction import one_input, protocol, published, refitting, relevance


def main() -> None:
    args = sweeping.options("thesis", __doc__).parse_args()
    started, out, experiments = time.perf_counter(), common.out_folder(args), protocol.Experiments(args)
    stored = args.storage and ("://" in args.storage or any(Path(args.storage).glob("*.db")))
    blocks = [
        *one_input.tables(experiments),
        *one_input.landscape(out),
        *refitting.section(args.quick),
        *one_input.figures(experiments, out),
        *relevance.section(experiments, out),
        *one_input.appendix(experiments, out),
    ]
    where = "on Dask" if args.scheduler else f"with `--jobs {args.jobs}`"
    common.write_page(
        out / "README.md",
        f"# {__doc__}",
        published.CREDIT,
        "The protocol, recovered by experiment: `sin(x / feature_scale)` at sorted uniform points of "
        "[0, 2 pi], an RBF kernel starting at 1.0 with one restart, signal variance 1, zero mean and no "
        "scaling. A noise level is the standard deviation that is added, and also the *variance* that the "
        f"model assumes; 1e-10 stands for none. Figures are means over {len(experiments.seeds)} seeds. Ours "
        "show the spread too, on a logarithmic axis, at a selection of the sizes from 2 to 40.",
        f"All of this page took **{time.perf_counter() - started:.0f} s** of wall-clock time {where}, "
        f"{'reusing any stored studies' if stored else 'from nothing'}: {experiments.fits:,} studies, at "
        f"most {experiments.largest} in a sweep. {sweeping.rerun(args)}",
        *blocks,
    )


if __name__ == "__main__":
    main()
