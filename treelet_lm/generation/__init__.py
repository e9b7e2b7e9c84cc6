"""Sampling trees and sentences from a model."""
