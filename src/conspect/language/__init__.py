"""What does this text say: its words, sentences, frames and embedding?"""
