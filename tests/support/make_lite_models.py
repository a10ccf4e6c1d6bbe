"""Converts models for Lite into the folder that its argument names. It runs in a Python that has TensorFlow 2.15.

The weights are random, from a fixed seed. `operators_*` hold the operators that Lite hands to XNNPACK.
"""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

layers = tf.keras.layers


def transformer(length=128, width=256, blocks=4):
    x = given = tf.keras.Input([length, width], batch_size=1)
    for _ in range(blocks):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, width // 4)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(width)(layers.Dense(4 * width, activation="gelu")(x)))
    return tf.keras.Model(given, layers.Dense(10)(layers.GlobalAveragePooling1D()(x)))


def mobilenet():
    """One batch sets the normalisations, without which the activations would fade to zero."""
    model = tf.keras.applications.MobileNetV2(input_tensor=tf.keras.Input([224, 224, 3], batch_size=1), weights=None)
    for layer in model.layers:
        layer.momentum = 0.0
    model(np.random.uniform(-1, 1, model.input.shape), training=True)
    return model


def operators():
    """Each result is transposed, which goes wrong if the operator gave it another shape than the model states."""
    x = tf.keras.Input([6, 10, 20], batch_size=3)
    y = layers.Conv2D(20, 1)(x)
    unary = (tf.abs, tf.negative, tf.square, tf.sigmoid, tf.tanh, tf.nn.relu, tf.nn.relu6, tf.nn.elu, tf.nn.softmax)
    binary = (tf.add, tf.subtract, tf.multiply, tf.maximum, tf.minimum, tf.math.squared_difference)
    reductions = [
        reduce(x, axes, keepdims=keep)
        for reduce in (tf.reduce_mean, tf.reduce_sum)
        for axes in ([1, 2], [2], [1], [3])
        for keep in (True, False)
    ]
    results = [
        *(function(x) for function in unary),
        *(function(x, other) for function in binary for other in (y, y[:, :1, :, :1], y[0, 0, 0])),
        *reductions,
        x * tf.reduce_mean(y, [1, 2], keepdims=True),
        *(tf.nn.leaky_relu(x), x * tf.nn.relu6(x + 3) * (1 / 6), tf.sqrt(tf.abs(x) + 1), x / (tf.abs(y) + 1)),
        *(tf.nn.gelu(y), tf.nn.gelu(x, approximate=True)),
        layers.DepthwiseConv2D(3, 2)(layers.ZeroPadding2D([(0, 2), (1, 0)])(tf.nn.relu(y))),
        layers.PReLU("uniform", shared_axes=[1, 2])(x),
        *(layers.Conv2D(7, 3, stride, padding)(x) for stride in (1, 2) for padding in ("same", "valid")),
        *(layers.Conv2D(8, 3, dilation_rate=2, padding="same")(x), layers.Conv2D(8, 3, groups=2)(x)),
        *(layers.DepthwiseConv2D(size, 2, "same", depth_multiplier=more)(x) for size in (3, 5) for more in (1, 2)),
        *(layers.Conv2DTranspose(5, 3, 2, padding)(x) for padding in ("same", "valid")),
        *(layers.Dense(9)(x), layers.Dense(9)(layers.Flatten()(x))),
        *(pool(size, 2, "same")(x) for pool in (layers.MaxPool2D, layers.AveragePooling2D) for size in (1, 2, 3)),
        *(tf.concat([x, y, x][:count], axis) for count in (2, 3) for axis in (0, 2, -1)),
        *(*tf.split(x, 2, -1), tf.split(y, 3, 1)[1], tf.split(y, 4, 3)[3]),
        *(x[1:, 1:5, 2:, :7], tf.slice(y, [0, 1, 2, 3], [-1, 2, -1, 4]), tf.reshape(y, [18, 5, 40])),
        *(tf.pad(x, [[0, 0], [1, 2], [0, 3], [1, 0]]), tf.transpose(y, [0, 2, 3, 1])),
        *(tf.nn.depth_to_space(x, 2), tf.nn.space_to_depth(x, 2), tf.image.resize(x, [9, 13])),
    ]
    return tf.keras.Model(x, [tf.transpose(result) for result in results])


def convert(model, weights):
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if weights != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if weights == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if weights == "int8":
        samples = np.random.uniform(-1, 1, [2, *model.input.shape]).astype(np.float32)
        converter.representative_dataset = lambda: ([sample] for sample in samples)
    return converter.convert()


if __name__ == "__main__":
    tf.keras.utils.set_random_seed(1)
    wanted = {operators: ("float", "float16", "int8"), mobilenet: ("float", "int8"), transformer: ("float",)}
    for make, kinds in wanted.items():
        made = make()
        for kind in kinds:
            Path(sys.argv[1], f"{make.__name__}_{kind}.tflite").write_bytes(convert(made, kind))
