"""The commands that tracemill is compared with."""

import shlex
import shutil
import sys
from pathlib import Path

from comparison.measure import OUTPUT, THREADS, Command
from comparison.workloads import TIMELINES, files


def python_json(job: Path, pattern: str) -> Command:
    script = Path(__file__).with_name("python_baseline.py")
    return Command([sys.executable, str(script), str(THREADS), *map(str, files(job, pattern))])


def duckdb(job: Path) -> Command | None:
    """Reads the timelines and kernel tables and writes nothing. None without DuckDB on PATH."""
    program = shutil.which("duckdb")
    if program is None:
        return None

    def listed(pattern: str) -> str:
        return ", ".join("'" + str(path).replace("'", "''") + "'" for path in files(job, pattern))

    return Command([program, "-bail", "-c", f"""
        SET threads = {THREADS};
        SELECT name, sum(dur)
        FROM read_json([{listed(TIMELINES)}], format = 'array',
                       columns = {{name: 'VARCHAR', dur: 'DOUBLE'}})
        WHERE name IN ('Computing', 'Communication', 'Communication(Not Overlapped)', 'Free')
        GROUP BY name;
        SELECT "OP Type", sum("Task Duration(us)")
        FROM read_csv([{listed('op_summary*.csv')}], nullstr = 'N/A')
        GROUP BY "OP Type";"""])


def copy(job: Path) -> Command:
    return Command(["cp", "-r", str(job), OUTPUT])


def peer(job: Path, line: str) -> Command:
    return Command([word.replace("{input}", str(job)) for word in shlex.split(line)])
