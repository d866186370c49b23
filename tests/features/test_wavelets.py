"""Each vectorised transform against a slow, obvious version."""

import numpy as np
import pytest
import pywt
from scipy.signal import hilbert

from leaderboard.features import dual_tree
from leaderboard.features.denoise import denoise_endpoint, denoise_offline, fit_thresholds
from leaderboard.features.morlet import morlet_magnitudes
from leaderboard.features.spectral import trailing_fourier, trailing_hilbert

WALK = np.random.default_rng(0).standard_t(3, (300, 2)).cumsum(axis=0)


def slowly_denoised(column, threshold):
    smooth, *details = pywt.wavedec(column, "sym4", level=2)
    shrunk = [pywt.threshold(level, threshold, "soft") for level in details]
    return pywt.waverec([smooth, *shrunk], "sym4")[: len(column)]


def test_the_threshold_of_white_noise_is_the_universal_one():
    noise = np.random.default_rng(1).normal(0, 3, (40_000, 1))
    np.testing.assert_allclose(fit_thresholds(noise), 3 * np.sqrt(2 * np.log(40_000)), rtol=0.03)


@pytest.mark.parametrize("share", [1.0, 0.1])
def test_endpoint_denoising_is_the_last_sample_of_each_trailing_transform(share):
    thresholds = share * fit_thresholds(WALK)
    slow = [slowly_denoised(WALK[row - 63 : row + 1, 1].copy(), thresholds[1])[-1] for row in range(63, 300)]
    np.testing.assert_allclose(denoise_endpoint(WALK, thresholds)[63:, 1], slow, atol=1e-8)


@pytest.mark.parametrize("rows", [300, 299])
def test_offline_denoising_is_one_transform_of_all_rows(rows):
    thresholds = fit_thresholds(WALK)
    slow = slowly_denoised(WALK[:rows, 0].copy(), thresholds[0])
    np.testing.assert_allclose(denoise_offline(WALK[:rows], thresholds)[:, 0], slow, atol=1e-10)


def test_only_the_offline_denoiser_changes_with_later_rows():
    thresholds = fit_thresholds(WALK[:100])
    np.testing.assert_array_equal(denoise_endpoint(WALK[:201], thresholds), denoise_endpoint(WALK, thresholds)[:201])
    assert np.abs(denoise_offline(WALK[:201], thresholds) - denoise_offline(WALK, thresholds)[:201]).max() > 0.01


@pytest.mark.parametrize("denoise", [denoise_endpoint, denoise_offline])
@pytest.mark.parametrize("level", [0.0, 7.0])
def test_a_constant_column_comes_through_denoising_unchanged(denoise, level):
    flat = np.full((100, 1), level)
    np.testing.assert_allclose(denoise(flat, fit_thresholds(flat)), flat, atol=1e-9)


@pytest.mark.parametrize("start", [0, 250])
def test_morlet_magnitudes_follow_their_formula(start):
    def slow(row, scale, column):
        lags = np.arange(min(6 * scale, row) + 1)
        wavelet = np.pi**-0.25 * np.exp(6j * lags / scale) * np.exp(-((lags / scale) ** 2) / 2)
        return abs(np.sum(column[row - lags] * wavelet.conj())) / np.sqrt(scale)

    scales = (1, 5, 32)
    expected = [[[slow(row, scale, column) for column in WALK.T] for scale in scales] for row in range(start, 300)]
    np.testing.assert_allclose(morlet_magnitudes(WALK, scales, start), expected, rtol=1e-5)


@pytest.mark.parametrize("length", [7, 64, 256])
def test_the_dual_tree_reconstructs_its_window(length):
    matrix = dual_tree.dual_tree_matrix(length)
    np.testing.assert_allclose(WALK[:length, 0] @ matrix @ matrix.T, WALK[:length, 0], atol=1e-8)


def test_a_window_of_256_has_240_complex_details_and_32_low_pass_values():
    assert dual_tree.dual_tree_matrix(256).shape == (256, 512)
    assert sum(dual_tree.band_lengths(256)[:-1]) == 240


def test_the_dual_trees_energy_hardly_changes_with_a_shift_where_one_trees_does():
    pulses = np.array([np.roll(np.arange(256) < 128, shift) for shift in range(16)], dtype=float)
    energies = np.square(pulses @ dual_tree.dual_tree_matrix(256)).reshape(16, 2, 256)
    by_level = np.add.reduceat(energies, np.cumsum([0, *dual_tree.band_lengths(256)[:-1]]), axis=2)[..., 1:4]
    both, one = by_level.sum(axis=1), by_level[:, 0]
    assert (np.ptp(both, axis=0) / both.mean(axis=0) < 0.15).all()
    assert (np.ptp(one, axis=0) / one.mean(axis=0) > 0.8).all()


def test_trailing_fourier_and_hilbert_features_are_those_of_each_window():
    values = WALK[:, 0]
    fourier, analytic = trailing_fourier(values, 32, 4), trailing_hilbert(values, 32)
    for row in range(31, 300):
        window = values[row - 31 : row + 1]
        np.testing.assert_allclose(fourier[row], np.abs(np.fft.rfft(window))[1:5] / 16, atol=1e-10)
        before, last = hilbert(window - window.mean())[-2:]
        np.testing.assert_allclose(analytic[row], [abs(last), np.angle(last), np.angle(last / before)], atol=1e-9)


def test_a_flat_window_has_no_spectrum():
    assert not trailing_fourier(np.full(50, 3.0), 16, 3)[15:].any()
    assert not trailing_hilbert(np.full(50, 3.0), 16)[15:].any()
