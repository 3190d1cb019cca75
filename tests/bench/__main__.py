"""Measure the figures of docs/performance.md, and print each beside its target."""

import argparse

import cluster
import fleet

PARTS = {"cluster": cluster.measure, "fleet": fleet.measure}

parser = argparse.ArgumentParser(prog="bench", description=__doc__)
parser.add_argument("--only", choices=PARTS)
parser.add_argument("--runs", type=int, default=3, help="each time is the median of this many runs")
args = parser.parse_args()
for part in [args.only] if args.only else PARTS:
    for name, value, target, detail in PARTS[part](args.runs):
        verdict = "met" if value <= target else "MISSED"
        print(f"{name:50} {value:5.3g}   at most {target:<4} {verdict:7} {detail}", flush=True)
