"""Builds spoken, multilingual factuality benchmarks by the method of the CCFQA paper."""
