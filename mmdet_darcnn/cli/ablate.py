"""Train and test the rows of the paper's tables, and write the tables with ours beside the paper's."""

import argparse
from pathlib import Path

from mmdet_darcnn.cli.arguments import add_options_argument, positive
from mmdet_darcnn.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--tables", metavar="N", nargs="+", type=int, choices=range(1, 7), help="(default: all, 1 to 6)")
    add("--only", metavar="CONFIG", nargs="+", help="run only these configs of the tables")
    add("--recipe", choices=("paper", "small"), default="paper", help="(default: paper)")
    add("--data-root", metavar="DIR", type=Path, help="for Tables 1 to 5 (default: data/crowdhuman)")
    add("--coco-root", metavar="DIR", type=Path, help="for Table 6 (default: data/coco)")
    add("--crowdpose-root", metavar="DIR", type=Path, help="for Table 6 (default: data/crowdpose)")
    add(
        "--out",
        metavar="DIR",
        type=Path,
        default=Path("work_dirs/ablate"),
        help="(default: work_dirs/ablate)",
    )
    add("--processes", metavar="N", type=positive, default=1, help="for each training (default: 1)")
    add("--dry-run", action="store_true", help="list the work that is left")
    add_options_argument(parser)


def run(args: argparse.Namespace) -> None:
    from mmdet_darcnn.ablation.execute import execute
    from mmdet_darcnn.ablation.plan import make_plan
    from mmdet_darcnn.ablation.report import write_report
    from mmdet_darcnn.ablation.tables import TABLES, configs_of

    numbers = args.tables or list(TABLES)
    offered = configs_of(TABLES[number] for number in numbers)
    if unknown := set(args.only or []) - set(offered):
        raise InputError(f"{', '.join(sorted(unknown))}: not in these tables, whose configs are {', '.join(offered)}")
    wanted = set(args.only or offered)
    given = dict(crowdhuman=args.data_root, cocopersons=args.coco_root, crowdpose=args.crowdpose_root)
    # Every row is planned, so that running a few more keeps the earlier ones in the tables.
    plan = make_plan(
        configs_of(TABLES.values()),
        required=wanted,
        out=args.out,
        roots={dataset: root.resolve() for dataset, root in given.items() if root is not None},
        small=args.recipe == "small",
        processes=args.processes,
        options=args.cfg_options or {},
    )
    results = {name: result for training in plan for name, result in training.results.items()}
    work = [training.only(wanted) for training in plan if wanted & set(training.results)]
    for training in work:
        state = "to do" if training.pending else "done "
        print(f"{state}  {training.folder}: {', '.join(training.results)}", flush=True)
    if args.dry_run:
        return

    roots = dict.fromkeys(Path(result.cfg.test_dataloader.dataset.data_root).name for result in results.values())
    about = f"Data: {', '.join(roots)}. Recipe: {args.recipe}, in {args.processes} process(es)."
    if args.cfg_options:
        about += " Changed: " + ", ".join(f"`{key}={value}`" for key, value in args.cfg_options.items()) + "."
    try:
        for training in work:
            if training.pending:
                execute(training, args.processes)
    finally:  # an interrupted run still reports the rows that it has
        print(write_report(args.out, results, about))
