"""Registers the marker of the long sweeps, and ends every run with the line that CI reads."""
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "e2e"))


def pytest_configure(config):
    config.addinivalue_line("markers", "sweep: a long test, which only 'make check-sweeps' runs")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    skipped = f", {count('skipped')} skipped" if count("skipped") else ""
    print(f"{count('passed')} passed, {count('failed', 'error')} failed{skipped}")
