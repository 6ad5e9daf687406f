from . import datasets as datasets
from . import plotting as plotting
from .cluster.templates import TemplateClusterer as TemplateClusterer
from .corpus.detect import find_syllables as find_syllables
from .corpus.phones import MONOPHTHONGS as MONOPHTHONGS
from .corpus.read import read_corpus as read_corpus
from .dsp.pitch import track_pitch as track_pitch
from .dsp.track import PitchTrack as PitchTrack
from .features.contours import SyllableContours as SyllableContours
from .features.contours import drop_unvoiced as drop_unvoiced
from .features.describe import describe_segments as describe_segments
from .features.pitch import SwipePitch as SwipePitch
from .features.speakers import add_speaker_f0 as add_speaker_f0
from .features.stylizers import DCTStylizer as DCTStylizer
from .features.stylizers import PCAStylizer as PCAStylizer
from .features.stylizers import PolynomialStylizer as PolynomialStylizer
from .features.stylizers import SplineStylizer as SplineStylizer
from .io.annotations import read_tiers as read_tiers
from .metrics.model import get_templates as get_templates
from .metrics.scorers import neg_rmse_scorer as neg_rmse_scorer
from .metrics.scorers import neg_template_rmse_scorer as neg_template_rmse_scorer
from .metrics.scorers import shape_r2 as shape_r2
from .metrics.scorers import silhouette_scorer as silhouette_scorer
from .metrics.silhouette import silhouette_score as silhouette_score
from .neural.denoising import StackedDenoisingAutoencoder as StackedDenoisingAutoencoder

__version__: str
