{% import "parts.xml" as parts %}
<View className="ccfqa">
{{ parts.style() }}
{{ parts.page() }}
{{ parts.choices([("accept", "Accept all that are not ticked below"), ("reject", "Reject the item in every language")]) }}
{{ parts.heading("Translate again (say why in the note)") }}
<Choices name="retranslate" toName="page" value="$languages" choice="multiple" showInline="true"/>
{{ parts.heading("Pass to a native reviewer") }}
<Choices name="native" toName="page" value="$languages" choice="multiple" showInline="true"/>
{{ parts.field("note", "Note") }}
</View>
