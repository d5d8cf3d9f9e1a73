#pragma once

#include <gnn/nn/module.h>
#include <gnn/sparse/features.h>

#include <tuple>

namespace gnn {

/// An encoder's results for the graph and for its corrupted copy, and the summary of the first.
struct InfomaxEmbeddings {
  Tensor pos_z, neg_z, summary;
};

namespace detail {

Tensor mean_summary(const Tensor& z);
Features shuffled_rows(const Features& x);

/// What does not depend on the encoder.
class InfomaxDiscriminator : public Module {
 public:
  /// z W summary: [N], or [N, S] for several summaries [S, hidden].
  Tensor discriminate(const Tensor& z, const Tensor& summary, bool sigmoid = true) const;
  /// -mean log discriminate(pos_z) - mean log(1 - discriminate(neg_z)).
  Tensor loss(const Tensor& pos_z, const Tensor& neg_z, const Tensor& summary) const;
  Tensor loss(const InfomaxEmbeddings& of) const { return loss(of.pos_z, of.neg_z, of.summary); }

  const Parameter weight;  ///< [hidden, hidden]

 protected:
  explicit InfomaxDiscriminator(int64_t hidden_channels);
};

}  // namespace detail

/// The paper's summary: sigmoid(mean(z)).
struct MeanSummary {
  Tensor operator()(const Tensor& z, const auto&... /*inputs*/) const {
    return detail::mean_summary(z);
  }
};

/// The paper's corruption: the first input with its rows shuffled, and the others as they are.
struct ShuffleFeatures {
  auto operator()(const Features& x, const auto&... others) const {
    return std::tuple(detail::shuffled_rows(x), others...);
  }
};

/// Veličković et al.'s Deep Graph Infomax, around any module whose `forward` gives z [N, hidden].
/// `summary` takes z and the encoder's inputs. `corruption` takes those inputs, and returns a tuple
/// of others.
///
///     gnn::DeepGraphInfomax model(512, std::make_shared<Encoder>());
///     trainer.step([&] { return model.loss(model.forward(data.x, data.edge_index)); });
template <class Encoder, class Summary = MeanSummary, class Corruption = ShuffleFeatures>
class DeepGraphInfomax : public detail::InfomaxDiscriminator,
                         public Callable<DeepGraphInfomax<Encoder, Summary, Corruption>> {
 public:
  DeepGraphInfomax(int64_t hidden_channels, const std::shared_ptr<Encoder>& of_nodes,
                   Summary summary = {}, Corruption corruption = {})
      : InfomaxDiscriminator(hidden_channels),
        encoder(adopt("encoder", of_nodes)),
        summary_(std::move(summary)),
        corruption_(std::move(corruption)) {}

  InfomaxEmbeddings forward(const auto&... inputs) const {
    const auto encode = [&](const auto&... given) -> Tensor { return encoder.forward(given...); };
    const Tensor z = encode(inputs...);
    return {z, std::apply(encode, corruption_(inputs...)), summary_(z, inputs...)};
  }

  Encoder& encoder;

 private:
  Summary summary_;
  Corruption corruption_;
};

}  // namespace gnn
