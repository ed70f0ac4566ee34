import torch

from mmdet_darcnn.baselines.roi_pool import RoIPoolExtractor


def test_each_bin_is_the_maximum_of_its_cells_on_the_level_of_the_boxs_size():
    torch.manual_seed(0)
    fine, coarse = torch.randn(2, 3, 40, 40), torch.randn(2, 3, 20, 20)
    extractor = RoIPoolExtractor(output_size=2, out_channels=3, featmap_strides=[4, 8])
    # Both corners' cells are inside: 16 x 16 cells of the coarse level, then 4 x 4 of the fine one.
    pooled = extractor([fine, coarse], torch.tensor([[0, 8, 16, 128, 136], [1, 8, 4, 20, 16.0]]))
    assert torch.equal(pooled[0], coarse[0, :, 2:18, 1:17].reshape(3, 2, 8, 2, 8).amax((2, 4)))
    assert torch.equal(pooled[1], fine[1, :, 1:5, 2:6].reshape(3, 2, 2, 2, 2).amax((2, 4)))
