Collections:
  - Name: Double Anchor R-CNN
    Metadata:
      Architecture: [Double Anchor RPN, Proposal Crossover, Feature Aggregation, Joint NMS, FPN, ResNet, RoIAlign]
    Paper:
      Title: Double Anchor R-CNN for Human Detection in a Crowd
      URL: https://arxiv.org/abs/1909.09998
    README: configs/darcnn/README.md

# No entry has Results or Weights, since none of these has been trained on its data set.
Models:
  - Name: darcnn_r50_fpn_cocopersons
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn_r50_fpn_cocopersons.py
    Metadata:
      Training Data: COCO
  - Name: darcnn_r50_fpn_crowdhuman
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn_r50_fpn_crowdhuman.py
    Metadata:
      Training Data: CrowdHuman
  - Name: darcnn_r50_fpn_crowdhuman-fbox
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn_r50_fpn_crowdhuman-fbox.py
    Metadata:
      Training Data: CrowdHuman
  - Name: darcnn_r50_fpn_crowdpose
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn_r50_fpn_crowdpose.py
    Metadata:
      Training Data: CrowdPose
  - Name: darcnn-by-both04_r50_fpn_crowdhuman
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn-by-both04_r50_fpn_crowdhuman.py
    Metadata:
      Training Data: CrowdHuman
  - Name: darcnn-by-both05_r50_fpn_crowdhuman
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn-by-both05_r50_fpn_crowdhuman.py
    Metadata:
      Training Data: CrowdHuman
  - Name: darcnn-by-head_r50_fpn_crowdhuman
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn-by-head_r50_fpn_crowdhuman.py
    Metadata:
      Training Data: CrowdHuman
  - Name: darcnn-lambda05_r50_fpn_crowdhuman
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn-lambda05_r50_fpn_crowdhuman.py
    Metadata:
      Training Data: CrowdHuman
  - Name: darcnn-lambda06_r50_fpn_crowdhuman
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn-lambda06_r50_fpn_crowdhuman.py
    Metadata:
      Training Data: CrowdHuman
  - Name: darcnn-lambda07_r50_fpn_crowdhuman
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn-lambda07_r50_fpn_crowdhuman.py
    Metadata:
      Training Data: CrowdHuman
  - Name: darcnn-lambda09_r50_fpn_crowdhuman
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn-lambda09_r50_fpn_crowdhuman.py
    Metadata:
      Training Data: CrowdHuman
  - Name: darcnn-nms_r50_fpn_crowdhuman
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn-nms_r50_fpn_crowdhuman.py
    Metadata:
      Training Data: CrowdHuman
  - Name: darcnn-no-agg_r50_fpn_crowdhuman
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn-no-agg_r50_fpn_crowdhuman.py
    Metadata:
      Training Data: CrowdHuman
  - Name: darcnn-pair-label_r50_fpn_crowdhuman
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn-pair-label_r50_fpn_crowdhuman.py
    Metadata:
      Training Data: CrowdHuman
  - Name: darcnn-plus_r50_fpn_crowdhuman
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn-plus_r50_fpn_crowdhuman.py
    Metadata:
      Training Data: CrowdHuman
  - Name: darcnn-spatial-agg_r50_fpn_crowdhuman
    In Collection: Double Anchor R-CNN
    Config: configs/darcnn/darcnn-spatial-agg_r50_fpn_crowdhuman.py
    Metadata:
      Training Data: CrowdHuman
