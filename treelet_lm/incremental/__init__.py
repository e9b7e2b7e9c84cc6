"""Reading word by word: the chart, surprisal, and the states that decoders keep."""
