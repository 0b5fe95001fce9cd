#include "engines/hmm/formats/formats.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "engine/engines/hmm/oracles.hpp"

namespace shoal::hmm {
namespace {

std::string bytes_of(const Model& model) {
    const Vector<char> bytes = to_binary(model);
    return {bytes.begin(), bytes.end()};
}

std::vector<Model> one_of_each_family() {
    oracle::Random random(1);
    std::vector<Model> models;
    for (const Family family : oracle::families) {
        Model& model = models.emplace_back(oracle::random_model(random, family, 2, 0.8));
        model.state_names = {"\"a\"\\\n", "é😵"};
        model.fit = Fit{-0.1, 3, true, Parts(models.size())};
    }
    models.back().floored_states = {1};
    models.back().start = {1, tiny_start};
    models.back().log_start = {0, -2000};
    return models;
}

// Input is either refused, or gives a model that both forms restore.
void expect_refused_or_restored(Model (*read)(std::string_view, const Job&), std::string_view input) {
    Model model;
    try {
        model = read(input, Job());
    } catch (const Error& error) {
        EXPECT_TRUE(error.state.code.starts_with("22") || error.state.code == "54000") << error.message;
        return;
    }
    EXPECT_EQ(bytes_of(from_json(to_json(model))), bytes_of(model));
    EXPECT_EQ(bytes_of(from_binary(bytes_of(model))), bytes_of(model));
}

TEST(HmmFormats, RestoreEveryBit) {
    for (const Model& model : one_of_each_family()) {
        for (const Model& copy : {from_json(to_json(model)), from_binary(bytes_of(model))}) {
            EXPECT_EQ(copy.family, model.family);
            EXPECT_EQ(copy.state_names, model.state_names);
            EXPECT_EQ(copy.transition, model.transition);
            EXPECT_EQ(copy.log_start, model.log_start);
            EXPECT_EQ(copy.columns, model.columns);
            EXPECT_EQ(copy.floored_states, model.floored_states);
            EXPECT_EQ(copy.fit->fixed, model.fit->fixed);
            EXPECT_EQ(bytes_of(copy), bytes_of(model));
        }
    }
}

TEST(HmmFormats, RefuseEveryTruncation) {
    for (const Model& model : one_of_each_family()) {
        const std::string bytes = bytes_of(model);
        const std::string text = to_json(model);
        for (std::size_t size = 0; size < bytes.size(); ++size)
            EXPECT_THROW(from_binary(bytes.substr(0, size)), Error);
        for (std::size_t size = 0; size < text.size(); ++size)
            EXPECT_THROW(from_json(text.substr(0, size)), Error);
    }
}

TEST(HmmFormats, SurviveAChangeToAnyByte) {
    oracle::Random random(2);
    for (const Model& model : one_of_each_family()) {
        for (const auto& [read, input] :
             {std::pair{&from_binary, bytes_of(model)}, {&from_json, to_json(model)}}) {
            for (std::size_t i = 0; i < input.size(); ++i) {
                std::string changed = input;
                changed[i] = static_cast<char>(changed[i] ^ (1 << (random() % 8)));
                expect_refused_or_restored(read, changed);
            }
        }
    }
}

TEST(HmmFormats, ReadNumbersAndBooleansAsNames) {
    const Model model = from_json(R"({"kind": "categorical", "start": [1], "transition": [[1]],
        "emission": [[0.25, 0.25, 0.25, 0.25]], "symbols": [9007199254740993, 1.50, true, "\u00e9\ud83d\ude35"]})");
    EXPECT_EQ(model.symbols, (Names{"9007199254740993", "1.5", "true", "é😵"}));
}

TEST(HmmFormats, RestoreNamesFromAsciiText) {
    for (const Model& model : one_of_each_family()) {
        const std::string text = to_json(model, Job(), Charset::ascii);
        EXPECT_TRUE(std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) << text;
        EXPECT_EQ(bytes_of(from_json(text)), bytes_of(model));
    }
}

TEST(HmmFormats, RestoreNumbersOfEveryMagnitude) {
    using Limits = std::numeric_limits<double>;
    oracle::Random random(3);
    Vector<double> rates = {0, Limits::denorm_min(), Limits::min(), Limits::max()};
    while (rates.size() < max_dimensions) {
        if (const auto rate = std::bit_cast<double>(random() >> 1U); std::isfinite(rate))
            rates.push_back(rate);
    }
    Fields fields =
        fields_of(from_json(R"({"kind": "poisson", "start": [1], "transition": [[1]], "rates": [1]})"));
    fields.rates = {{1, rates.size()}, rates};
    EXPECT_EQ(from_json(to_json(make_model(std::move(fields)))).rates, rates);
}

TEST(HmmFormats, StopWhenAsked) {
    const Model model = one_of_each_family().front();
    Job stopped;
    stopped.request_stop();
    EXPECT_THROW(to_binary(model, stopped), Stopped);
    EXPECT_THROW(to_json(model, stopped), Stopped);
    EXPECT_THROW(from_binary(bytes_of(model), stopped), Stopped);
    EXPECT_THROW(from_json(to_json(model), stopped), Stopped);
    EXPECT_THROW(make_model(fields_of(model), stopped), Stopped);
}

}  // namespace
}  // namespace shoal::hmm
