"""A tiny pretrained encoder, built on the spot, so that no test needs a download."""

import string

from reviews import CUES, FILLER, HAN


def build_encoder(folder, chinese=True, size=64, layers=1):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *FILLER]
    words += [*(word for cues in CUES.values() for word in cues), *string.digits, "not"]
    words += list(HAN.values()) * chinese
    BertTokenizer({word: at for at, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": size, "intermediate_size": size, "max_position_embeddings": 64}
    encoder = BertModel(
        BertConfig(vocab_size=len(words), num_hidden_layers=layers, num_attention_heads=2, **sizes)
    )
    vectors = encoder.get_input_embeddings().weight.data
    for axis, cues in enumerate(CUES.values()):  # what pretraining would have found
        for word in cues:
            vectors[[words.index(each) for each in (word, HAN[word]) if each in words], axis] += 0.3
    encoder.save_pretrained(folder)
    return folder
