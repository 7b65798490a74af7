"""The Python baseline: python_baseline.py PROCESSES FILE... loads each file and dumps it again."""

import json
import sys
from concurrent.futures import ProcessPoolExecutor


def load_and_dump(path: str) -> int:
    with open(path, encoding="utf-8") as file:
        return len(json.dumps(json.load(file)))


if __name__ == "__main__":
    with ProcessPoolExecutor(int(sys.argv[1])) as pool:
        print(sum(pool.map(load_and_dump, sys.argv[2:])))
