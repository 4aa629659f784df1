"""Accuracy against labelled data. Pixel centres are at integers, x right and y down."""
