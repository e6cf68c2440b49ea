{% macro style() %}
<Style>
.guide { opacity: .75; font-size: 14px; line-height: 1.5; margin: 0 0 12px }
.sides { display: flex; flex-wrap: wrap; gap: 8px 24px }
.side { flex: 1 1 280px; min-width: 0 }
.label { font-size: 13px; font-weight: 600; opacity: .75; margin: 10px 0 2px }
.words { font-size: 19px; line-height: 1.45; margin: 0; overflow-wrap: anywhere }
.finding { border-left: 4px solid #e8a000; background: rgba(232, 160, 0, .12); padding: 6px 10px; margin: 8px 0 }
.ccfqa mark { background: #ffe08a; color: #000; border-radius: 3px; padding: 0 }
.ccfqa table { width: 100%; border-collapse: collapse; font-size: 16px }
.ccfqa td, .ccfqa th { text-align: left; vertical-align: top; padding: 6px 10px 6px 0; border-top: 1px solid #8884 }
.ccfqa audio { width: 100%; margin: 8px 0 }
.ccfqa a { text-decoration: underline }
.ccfqa iframe { width: 100%; height: max(480px, calc(100vh - 190px)); border: 0 }
.ccfqa .lsf-htx-richtext, .ccfqa .lsf-richtext__container { white-space: normal }
.ccfqa [data-testid=htx-textbox-view] { position: relative }
.ccfqa [data-testid=htx-textbox-content] * { font-size: 17px }
.ccfqa [data-testid=htx-textbox-actions] { position: absolute; inset: 0; display: block; opacity: 0 }
.ccfqa [data-testid=htx-textbox-edit-button] { width: 100%; height: 100%; cursor: text }
.ccfqa [data-testid=htx-textbox-delete-button] { display: none }
.lsf-sidepanels__wrapper, .lsf-sidepanels .lsf-tabs-panel { display: none }
.lsf-sidepanels { padding: 0 !important }
.ccfqa { max-width: 1000px; margin: 0 auto; width: 100% }
@media (max-width: 700px) {
  .lsf-bottombar .lsf-bottombar__group:first-child, .lsf-menu-header { display: none }
  .lsf-bottombar, .lsf-bottombar__group, .lsf-wrapper, .lsf-editor, .lsf-sidepanels, .lsf-sidepanels__content, .lsf-main-content { width: 100% !important; flex: 1 1 auto }
  .lsf-bottombar .lsf-controls button { min-width: 0; width: auto }
}
</Style>
{% endmacro %}

{% macro page() %}
<HyperText name="page" value="$page" inline="true" selectionEnabled="false" clickableLinks="true"/>
{% endmacro %}

{% macro heading(label) %}
<Header value="{{ label }}" style="font-size: 13px; line-height: 1.5; opacity: .75; margin: 8px 0 2px"/>
{% endmacro %}

{% macro field(name, label, rows=1) %}
{{ heading(label) }}
<TextArea name="{{ name }}" toName="page" rows="{{ rows }}" editable="true" maxSubmissions="1" showSubmitButton="false"/>
{% endmacro %}

{% macro wording() %}
{{ field("question", "Question (click to edit)", 2) }}
{{ field("answer", "Answer") }}
{{ field("aliases", "Other accepted answers, with | between them") }}
{{ field("hint", "Hint for the speaker, such as how to say a name") }}
{% endmacro %}

{% macro choices(options) %}
{{ heading("Decision") }}
<Choices name="choice" toName="page" choice="single-radio" showInline="true" required="true" requiredMessage="Choose a decision first.">
{% for alias, label in options %}
<Choice alias="{{ alias }}" value="{{ label }}" hotkey="{{ loop.index }}"/>
{% endfor %}
</Choices>
{% endmacro %}
