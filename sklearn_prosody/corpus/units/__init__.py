"""From tiers to syllables, vowels, words and phrases."""
