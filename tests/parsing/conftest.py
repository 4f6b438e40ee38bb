import subprocess
import sys
import time

import pytest

from spacy_dynoracle.treebank import read_treebank


@pytest.fixture(scope="session")
def gold_file(sample_dir):
    return sample_dir / "en_sample-ud-dev.conllu"


@pytest.fixture
def gold(gold_file):
    return list(read_treebank(gold_file))


@pytest.fixture(scope="session")
def text(gold_file):
    return "".join(f"{sentence.text}\n" for sentence in read_treebank(gold_file))


@pytest.fixture
def start_parse(pipeline_dir):
    """Start `dynoracle parse PIPELINE ARGUMENTS...`; it is killed at the end of the test."""
    started = []

    def start(*arguments, **options):
        command = [sys.executable, "-m", "spacy_dynoracle", "parse", pipeline_dir, *arguments]
        started.append(subprocess.Popen(command, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def wait_for():
    def wait_for(condition):
        for _ in range(30_000):
            if result := condition():
                return result
            time.sleep(0.01)
        pytest.fail("gave up waiting")

    return wait_for
