"""Refinement and the gate."""

from ccfqa.speech.gate import Recognition
from ccfqa.stages import gate
from ccfqa.stages.build import Build
from tasks.base import stage


@stage("load Whisper")
def load_whisper(build: Build) -> Recognition:
    return gate.load_recognizer(build)


@stage("refine and gate")
def gate_takes(build: Build, recognizer: Recognition) -> None:
    gate.gate(build, recognizer)
