"""Recurrent and attention layers."""

from paddle import nn

from api.nn.table import row
from engine.ops.sample import noise

SEQUENCES, MEMORY = noise(2, 3, 4), noise(2, 2, 4)


class LeakyCell(nn.RNNCellBase):
    state_shape = (4,)

    def forward(self, inputs):
        return inputs + self.get_initial_states(inputs, init_value=0.5)


row(LeakyCell, on=[noise(2, 4)])
for cell, layer in {nn.SimpleRNNCell: nn.SimpleRNN, nn.GRUCell: nn.GRU, nn.LSTMCell: nn.LSTM}.items():
    row(cell, 4, 2, on=[noise(2, 4)])
    row(layer, 4, 2, on=[SEQUENCES])
row(nn.RNN, nn.GRUCell(4, 2), on=[SEQUENCES])
row(nn.BiRNN, nn.SimpleRNNCell(4, 2), nn.SimpleRNNCell(4, 2), on=[SEQUENCES])

row(nn.MultiHeadAttention, 4, 2, dropout=0.2, on=[SEQUENCES])
row(nn.TransformerEncoderLayer, 4, 2, 3, on=[SEQUENCES])
row(nn.TransformerDecoderLayer, 4, 2, 3, on=[SEQUENCES, MEMORY])
row(nn.TransformerEncoder, nn.TransformerEncoderLayer(4, 2, 3), 1, on=[SEQUENCES])
row(nn.TransformerDecoder, nn.TransformerDecoderLayer(4, 2, 3), 1, on=[SEQUENCES, MEMORY])
row(nn.Transformer, 4, 2, 1, 1, 3, on=[MEMORY, SEQUENCES])
