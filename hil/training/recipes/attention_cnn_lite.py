"""The lite model's bands come from the full model's attention, so one recipe makes both."""

from hil.training.recipes.attention_cnn import train

__all__ = ["train"]
