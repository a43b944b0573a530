"""What does the main job say of the built-in example?"""

import hpsearch
from hpsearch.report.style import save_png
from studies import common


def main() -> None:
    args = common.options("example", __doc__).parse_args()
    size = (
        {"samplers": ["gradient", "random"], "n_trials": 5, "n_repeats": 2} if args.quick else {"n_jobs": -1}
    )
    result = hpsearch.compare(*hpsearch.problems.example(), **size)
    folder = common.out_folder(args)
    save_png(result.plot_cost_accuracy(), folder / "cost_accuracy.png")
    common.write_page(
        folder / "README.md",
        f"# {__doc__}",
        result.verdict,
        "![Cost against accuracy](cost_accuracy.png)",
        result.summary()[["method", "rmse", "coverage", "seconds", "tied_with_best", "pareto"]],
        f"The defaults of `hpsearch compare`; seconds are processor time. {common.hardware()} "
        "Rerun with `python -m studies.example`.",
    )


if __name__ == "__main__":
    main()
