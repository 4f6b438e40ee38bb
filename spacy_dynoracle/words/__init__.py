"""The models behind the tokenizer and the lemmatizer: strings in, strings out, no Docs."""
