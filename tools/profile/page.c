#include "page.h"

#include "text.h"

#include <inttypes.h>

enum { MOST_PES_AT_EACH_END = 16, MOST_HISTOGRAMS = 24, MOST_LABELS = 16, MOST_WITH_NUMBERS = 8 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<meta name=viewport content=\"width=device-width\"><title>Halyard profile</title>\n<style>\n"
    "body{font:15px/1.45 system-ui,sans-serif;color:#1b2430;background:#fff;max-width:62em;"
    "margin:2em auto;padding:0 1em}\n"
    "h2{margin:1.6em 0 .2em}p{margin:.3em 0 .8em;color:#4a5564}code{overflow-wrap:anywhere}\n"
    "section{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "td,th{padding:.15em .7em;text-align:right;white-space:nowrap}.l{text-align:left}\n"
    ".rows tr+tr{border-top:1px solid #e3e7ec}\n"
    ".bar{display:flex;width:20em;height:1em;background:#e3e7ec}\n"
    ".key{display:inline-block;width:.8em;height:.8em;margin:0 .3em 0 .8em;background:#e3e7ec}\n"
    ".a0{background:#d9601a}.a1{background:#1f6fc4}.a2{background:#2a9d78}.a3{background:#7b8494}\n"
    ".map td,.map th{padding:0;text-align:center;font-size:12px;font-weight:400;line-height:1}\n"
    ".map td{width:var(--cell);min-width:var(--cell);height:var(--cell);border:1px solid #fff;"
    "background:#f3f5f7}\n"
    ".map th{max-width:var(--cell)}.map th:first-child{max-width:none;padding-right:.6em}\n"
    ".map tr:first-child th{padding-bottom:.5em}\n"
    ".charts{display:flex;flex-wrap:wrap;gap:1.2em 3em;align-items:flex-start}figure{margin:0}\n"
    ".charts td{font-size:13px;padding:0 .5em}.charts .bar{width:11em;background:none}\n"
    "</style>\n<h1>Halyard profile</h1>\n<p><code>";

static void escape(FILE *out, char c)
{
    fprintf(out, "&#%d;", c);
}

static void write_segment(FILE *out, hy_activity_t colour, double percent)
{
    fprintf(out, "<i class=a%d style=\"width:%.2f%%\"></i>", colour, percent);
}

static void write_routines(FILE *out, const hy_profile_t *profile)
{
    fputs("<h2>Routines</h2>\n<p>Sums are over all PEs, and the share is of all their time.</p>\n"
          "<section><table class=rows id=routines><tr><th class=l>Routine<th>Calls<th>Bytes<th>Time"
          "<th>Share<th>Mean<th>Longest\n",
          out);
    for (size_t i = 0; i < profile->nroutines; i++) {
        const hy_tally_t *tally = &profile->routines[i].tally;

        fprintf(
            out,
            "<tr><td class=l><code>%s</code><td>%" PRIu64 "<td title=\"%" PRIu64
            " bytes\">%s<td>%s<td>%.1f%%<td>%s<td>%s\n",
            profile->routines[i].name, tally->calls, tally->bytes,
            tally->bytes ? hy_as_bytes(tally->bytes).text : "", hy_as_time(tally->nanoseconds).text,
            hy_percent(tally->nanoseconds, profile->recorded),
            hy_as_time(tally->nanoseconds / tally->calls).text, hy_as_time(tally->longest).text);
    }
    fputs("</table></section>\n", out);
}

static void write_pe(FILE *out, const hy_pe_times_t *times)
{
    fprintf(out, "<tr><td>%d<td>%s<td>%.1f%%<td><div class=bar>", times->pe,
            hy_as_time(times->in[HY_WAITS]).text, hy_percent(times->in[HY_WAITS], times->recorded));
    for (int activity = 0; activity < HY_ACTIVITIES; activity++)
        write_segment(out, activity, hy_percent(times->in[activity], times->recorded));
    fprintf(out, "</div><td class=l><code>%s</code>\n",
            times->longest_wait ? times->longest_wait->name : "");
}

static void write_pes(FILE *out, const hy_profile_t *profile)
{
    fputs("<h2>Waiting</h2>\n<p>The PEs that wait least, at the end, may be those that the others "
          "wait for.<br>"
          "<i class=\"key a0\"></i>waits and collectives<i class=\"key a1\"></i>transfers"
          "<i class=\"key a2\"></i>enqueuing<i class=\"key a3\"></i>other calls"
          "<i class=key></i>outside Halyard</p>\n<section><table class=rows id=waiting>"
          "<tr><th>PE<th>Waits<th>Share<th class=l>Its time<th class=l>Waits most in\n",
          out);
    for (int i = 0; i < profile->npes; i++)
        if (i < MOST_PES_AT_EACH_END || i >= profile->npes - MOST_PES_AT_EACH_END)
            write_pe(out, &profile->pes[i]);
        else if (i == MOST_PES_AT_EACH_END)
            fprintf(out, "<tr><td class=l colspan=5>%d more\n",
                    profile->npes - 2 * MOST_PES_AT_EACH_END);
    fputs("</table></section>\n", out);
}

/* A get's data flows from its target. */
static hy_volume_t flow(const hy_profile_t *profile, int from, int to)
{
    const int size = hy_group_size(profile->npes);
    hy_volume_t sum = {0};

    for (int i = 0; i < size; i++) {
        if (from * size + i < profile->npes)
            hy_volume_add(&sum, profile->pe_profiles[from * size + i]->traffic[HY_SENT][to]);
        if (to * size + i < profile->npes)
            hy_volume_add(&sum, profile->pe_profiles[to * size + i]->traffic[HY_FETCHED][from]);
    }
    return sum;
}

static hy_amount_t group_name(const hy_profile_t *profile, int group)
{
    const int size = hy_group_size(profile->npes), first = group * size;
    const int last = (first + size < profile->npes ? first + size : profile->npes) - 1;
    hy_amount_t name;

    snprintf(name.text, sizeof name.text, first == last ? "%d" : "%d-%d", first, last);
    return name;
}

/* Any traffic at all is visible. */
static void write_cell(FILE *out, const hy_profile_t *profile, int from, int to, uint64_t most)
{
    const hy_volume_t traffic = flow(profile, from, to);
    const double lightness = 86 - 0.58 * hy_percent(traffic.bytes, most);

    if (traffic.calls == 0) {
        fputs("<td>", out);
        return;
    }
    fprintf(out,
            "<td style=\"background:hsl(212,75%%,%.0f%%)%s\" title=\"PE %s to PE %s: %" PRIu64
            " bytes in %" PRIu64 " calls\">%s",
            lightness, lightness < 55 ? ";color:#fff" : "", group_name(profile, from).text,
            group_name(profile, to).text, traffic.bytes, traffic.calls,
            profile->npes <= MOST_WITH_NUMBERS ? hy_as_bytes(traffic.bytes).text : "");
}

static void write_map(FILE *out, const hy_profile_t *profile, int ngroups, uint64_t most)
{
    const int label_step = (ngroups + MOST_LABELS - 1) / MOST_LABELS;

    fprintf(out, "<section><table class=map id=traffic style=\"--cell:%dpx\"><tr><th>from \\ to",
            ngroups <= MOST_WITH_NUMBERS ? 64
            : 704 / ngroups < 40         ? 704 / ngroups
                                         : 40);
    for (int to = 0; to < ngroups; to++)
        fprintf(out, to % label_step ? "<th>" : "<th>%d", to * hy_group_size(profile->npes));
    for (int from = 0; from < ngroups; from++) {
        fprintf(out, "\n<tr><th>%s", from % label_step ? "" : group_name(profile, from).text);
        for (int to = 0; to < ngroups; to++)
            write_cell(out, profile, from, to, most);
    }
    fputs("\n</table></section>\n", out);
}

static void write_traffic(FILE *out, const hy_profile_t *profile)
{
    const int size = hy_group_size(profile->npes), ngroups = (profile->npes + size - 1) / size;
    uint64_t most = 0;

    for (int from = 0; from < ngroups; from++)
        for (int to = 0; to < ngroups; to++)
            most = hy_max(most, flow(profile, from, to).bytes);
    fputs(
        "<h2>Traffic</h2>\n<p>The bytes of puts, gets, atomics and forests, from the PE of the row "
        "to that of the column. Collectives and graphs are not shown. ",
        out);
    if (most == 0) {
        fputs("There were none.</p>\n", out);
        return;
    }
    fprintf(out, "The darkest cell is %s; point at one for its numbers.", hy_as_bytes(most).text);
    if (size > 1)
        fprintf(out, " Each row and column is %d PEs.", size);
    fputs("</p>\n", out);
    write_map(out, profile, ngroups, most);
}

/* Returns whether the routine has sizes. */
static bool write_histogram(FILE *out, const hy_entry_t *routine)
{
    const uint64_t *sizes = routine->tally.sizes;
    int first = HY_SIZE_CLASSES, last = 0;
    uint64_t most = 0;

    for (int i = 0; i < HY_SIZE_CLASSES; i++) {
        first = sizes[i] && i < first ? i : first;
        last = sizes[i] ? i : last;
        most = hy_max(most, sizes[i]);
    }
    if (most == 0)
        return false;
    fprintf(out, "<figure><figcaption><code>%s</code></figcaption><table>\n", routine->name);
    for (int i = first; i <= last; i++) {
        const bool is_open = i == HY_SIZE_CLASSES - 1;

        fprintf(out, "<tr><td>%s %s<td><div class=bar>",
                is_open ? "&gt;"
                : i > 1 ? "&le;"
                        : "",
                hy_as_bytes(i ? UINT64_C(1) << (i - 1 - is_open) : 0).text);
        write_segment(out, routine->activity, sizes[i] ? 1 + 0.99 * hy_percent(sizes[i], most) : 0);
        fprintf(out, "</div><td>%" PRIu64 "\n", sizes[i]);
    }
    fputs("</table></figure>\n", out);
    return true;
}

static void write_histograms(FILE *out, const hy_profile_t *profile)
{
    int count = 0;

    fputs("<h2>Sizes</h2>\n<p>Calls by their size, for the routines that take most time.</p>\n"
          "<div class=charts id=sizes>\n",
          out);
    for (size_t i = 0; i < profile->nroutines && count < MOST_HISTOGRAMS; i++)
        count += write_histogram(out, &profile->routines[i]);
    fputs(count ? "</div>\n" : "No call had a size.</div>\n", out);
}

void hy_write_page(FILE *out, const hy_profile_t *profile)
{
    fputs(head, out);
    hy_write_command(out, "<>&\"'", escape);
    fprintf(out, "</code><br>%d PE%s, %s. " HY_NOT_COUNTED "</p>\n", profile->npes,
            profile->npes == 1 ? "" : "s", hy_as_time(profile->longest_recorded).text);
    write_routines(out, profile);
    write_pes(out, profile);
    write_traffic(out, profile);
    write_histograms(out, profile);
    fputs("</html>\n", out);
}
